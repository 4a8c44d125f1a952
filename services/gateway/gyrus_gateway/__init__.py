"""The one door to Gyrus: authenticates callers and routes their requests to the services."""
