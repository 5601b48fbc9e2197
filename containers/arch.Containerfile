ARG BASE=archlinux:latest
FROM $BASE
RUN pacman --sync --refresh --sysupgrade --noconfirm openucx openucc openmpi
