# One image for every service: `gyrus serve SERVICE` picks which.

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m pip wheel --no-cache-dir --no-deps --wheel-dir /wheels . \
 && python -m venv /opt/gyrus \
 && /opt/gyrus/bin/pip install --no-cache-dir --constraint requirements.lock /wheels/*.whl

FROM python:3.11-slim-bookworm
# Ingest fetches with the git command. A new volume takes its owner from the folder that it is mounted on.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home gyrus \
 && install -d -o gyrus -g gyrus /var/lib/gyrus /var/lib/gyrus/mirrors /var/lib/gyrus/models /var/lib/gyrus/cache
COPY --from=build /opt/gyrus /opt/gyrus
ENV PATH=/opt/gyrus/bin:$PATH GYRUS_HOME=/var/lib/gyrus PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /var/lib/gyrus
EXPOSE 8000 9100
ENTRYPOINT ["gyrus"]
CMD ["--help"]
