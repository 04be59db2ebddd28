# All that a student needs: the CPU ladder with a peer, OpenCL on the CPU, the CUDA simulator, and charts.
# `make setup` adds what the project's own tests need.
FROM ubuntu:24.04

RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        g++ make gdb clangd git ca-certificates sudo python3-matplotlib \
        libopenblas0-pthread ocl-icd-opencl-dev pocl-opencl-icd libclblast-dev \
    && rm -rf /var/lib/apt/lists/* \
    && echo 'ubuntu ALL=(root) NOPASSWD:ALL' > /etc/sudoers.d/ubuntu
