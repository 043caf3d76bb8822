"""The methods of `Desk`, by topic. Each class here is a base of it, and of no use alone."""
