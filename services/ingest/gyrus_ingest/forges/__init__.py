"""GitHub, GitLab and Gitea behind one interface, `Forge`. `client.py` sends the requests of all three."""
