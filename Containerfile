# The server, from the Linux archive in dist/release. docs/install.md shows how to build and run it.
FROM debian:trixie-slim

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -r /var/lib/apt/lists/*
RUN useradd --uid 10001 --create-home memorandum && install -d -m 700 -o memorandum /data
RUN --mount=source=dist/release,target=/release sh /release/install.sh /release /usr/local

USER 10001
ENV MEMORANDUM_CACHE_DIR=/home/memorandum/cache MEMORANDUM_STORE=/data/memories.db
# With the models in the image, a container starts without the network.
RUN memorandum setup

VOLUME /data
EXPOSE 3000
ENTRYPOINT ["memorandum"]
CMD ["serve", "--listen", "0.0.0.0:3000"]
