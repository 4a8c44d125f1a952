"""Questions and look-ups that span several repositories, or a repository and its submodules."""
