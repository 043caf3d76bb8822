"""The variants and the tables of the MDHND paper."""
