ARG BASE=fedora:latest
FROM $BASE
RUN dnf install --assumeyes --setopt=install_weak_deps=False ucx openmpi && dnf clean all
