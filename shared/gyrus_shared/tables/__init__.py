"""The tables that shared code or several services use. One that a single service uses is declared in that service.

They are the schema as queries see it: `migrations/` creates it, and a test keeps the two in step.
"""

from sqlalchemy import MetaData

metadata = MetaData()
