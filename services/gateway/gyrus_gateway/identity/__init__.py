"""Signing in through an OpenID provider or a forge: who someone is, and what that lets them do in a tenant."""
