"""The parts of the embedding stages.

backlog       the file versions that wait for vectors, as rows that several workers can share
passages      which passages of those files are embedded
space_writer  embeds passages and stores their vectors
purging       deletes the vectors of text that has left the index
"""
