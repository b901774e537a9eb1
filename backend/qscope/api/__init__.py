"""The HTTP face of the service: routes, access control and the dashboard's files."""
