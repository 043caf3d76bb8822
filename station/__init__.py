"""Face and iris enrollment. The Python API is `station.desk.Desk`."""
