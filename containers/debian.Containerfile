ARG BASE=debian:13
FROM $BASE
RUN apt-get update && apt-get install --yes --no-install-recommends libucx0 openmpi-bin && rm -rf /var/lib/apt/lists/*
