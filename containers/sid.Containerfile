ARG BASE=debian:sid
FROM $BASE
# UCC looks for its plugins by names that only libucc-dev has.
RUN apt-get update && apt-get install --yes --no-install-recommends libucx0 libucc1 libucc-dev openmpi-bin mpich \
    && rm -rf /var/lib/apt/lists/*
