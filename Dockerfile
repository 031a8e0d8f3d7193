# Three images, each a target: see docs/reference/deployment.md.
#
#   slim   no runtime: graders, clients, and an API without chat
#   cpu    any service
#   gpu    the same, with CUDA's libraries. The driver comes from the node

ARG NODE_IMAGE=node:20-trixie-slim

FROM ${NODE_IMAGE} AS system
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates python3 tini \
 && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/cohort/bin:/opt/venv/bin:/usr/local/bin:/usr/bin:/bin \
    COHORT_RUNTIME_DIR=/opt/runtime

FROM system AS tools
RUN apt-get update \
 && apt-get install -y --no-install-recommends g++ python3-dev python3-pip python3-venv

# The files that the npm package has, and the packages that it runs on.
FROM tools AS package
WORKDIR /source
COPY .npmrc package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . ./
RUN npm pack --silent
WORKDIR /opt/cohort
RUN tar -xzf /source/*.tgz --strip-components=1 \
 && mkdir bin && ln -s ../dist/cli/main.js bin/cohort
COPY .npmrc package-lock.json ./
RUN npm ci --ignore-scripts --omit=dev

FROM tools AS plugins
WORKDIR /opt/plugins
COPY deploy/plugins ./
RUN python3 -m venv --without-pip /opt/venv \
 && pip --python /opt/venv/bin/python install --no-cache-dir -r requirements.txt
RUN if [ -f package.json ]; then npm install --omit=dev; fi

FROM tools AS cpu-runtime
COPY --from=package /opt/cohort /opt/cohort
RUN cohort setup --device cpu

# It keeps the CPU runtime, for a job that asks for the CPU.
FROM cpu-runtime AS gpu-runtime
RUN cohort setup --device gpu

# Nothing is written outside /data, /cache and /tmp. A new volume takes its folder's owner.
FROM system AS service
RUN mkdir /data /cache && chown 1000:1000 /data /cache
COPY --from=package /opt/cohort /opt/cohort
COPY --from=plugins /opt/venv /opt/venv
COPY --from=plugins /opt/plugins /opt/plugins
ENV HOME=/tmp \
    VIRTUAL_ENV=/opt/venv \
    HF_HOME=/cache/huggingface \
    COHORT_CACHE_DIR=/cache/cohort \
    COHORT_DATA_DIR=/data \
    COHORT_PLUGINS_DIR=/opt/plugins \
    COHORT_SANDBOX_PYTHON=/opt/venv/bin/python
USER 1000:1000
WORKDIR /tmp
# tini reaps the processes that a killed plug-in leaves.
ENTRYPOINT ["tini", "--", "cohort"]
CMD ["--help"]

FROM service AS slim

FROM service AS gpu
COPY --from=gpu-runtime /opt/runtime /opt/runtime
# Some clusters mount the driver at /usr/local/nvidia, and leave it to the image to look there.
ENV PATH=$PATH:/usr/local/nvidia/bin \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib:/usr/local/nvidia/lib64 \
    COHORT_DEVICE=gpu \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM service AS cpu
COPY --from=cpu-runtime /opt/runtime /opt/runtime
ENV COHORT_DEVICE=cpu
