"""The codes of a shared gallery's refusals that a shell acts on."""

# It ends by itself when the server is back.
SERVER_AWAY = "server_away"
# The database is there, and empty.
NO_GALLERY = "no_gallery"
