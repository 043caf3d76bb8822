"""The store on a PostgreSQL server, which several desks share and which sees only sealed rows."""
