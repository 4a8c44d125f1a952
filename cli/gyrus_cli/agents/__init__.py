"""Coding agents: serving one over stdio, and writing Gyrus into its configuration."""
