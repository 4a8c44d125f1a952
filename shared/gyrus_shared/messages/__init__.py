"""Every request and reply that passes between services, defined once. The routes use the same models."""
