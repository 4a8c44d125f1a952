"""Check the servers that the settings name, so that a wrong address is reported at once and in plain words."""

from gyrus_shared.errors import Unavailable
from gyrus_shared.settings import Settings

TIMEOUT_SECS = 5


def check(settings: Settings) -> None:
    if settings.database_url and settings.migration_database_url:
        _check_postgres("GYRUS_MIGRATION_DATABASE_URL", settings.migration_database_url)  # migrating makes the other
    elif settings.database_url:
        _check_postgres("GYRUS_DATABASE_URL", settings.database_url)
    if settings.redis_url:
        _check_redis(settings.redis_url)


def _check_postgres(variable: str, url: str) -> None:
    import psycopg

    try:
        psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:  # its message would repeat the password
        raise Unavailable(f"{variable} is not of the form postgresql://USER:PASSWORD@HOST/DATABASE") from None
    try:
        with psycopg.connect(url, connect_timeout=TIMEOUT_SECS) as connection:
            has_vector = connection.execute("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'").fetchone()
    except psycopg.Error as error:
        raise Unavailable(f"Cannot use the Postgres named in {variable}: {str(error).splitlines()[0]}") from None
    if not has_vector:
        raise Unavailable(f"The Postgres named in {variable} has no pgvector. Install that extension on the server.")


def _check_redis(url: str) -> None:
    import redis

    try:
        with redis.Redis.from_url(url, socket_connect_timeout=TIMEOUT_SECS, socket_timeout=TIMEOUT_SECS) as client:
            client.ping()
    except (redis.RedisError, ValueError) as error:
        raise Unavailable(f"Cannot use the Redis named in GYRUS_REDIS_URL: {error}") from None
