# docker build -t qscope .                            # for the CPU
# docker build -t qscope --build-arg COMPUTE=cuda .   # for NVIDIA GPUs; run it with --gpus all
# docker run --rm --init --stop-timeout 45 -p 127.0.0.1:8000:8000 -v qscope-data:/data qscope

FROM python:3.11-slim AS build
ARG COMPUTE=cpu
ARG CPU_TORCH_INDEX=https://download.pytorch.org/whl/cpu
ARG EXTRAS=postgres,ray
ENV PATH=/opt/qscope/bin:$PATH
WORKDIR /source

# torch has a layer of its own, which a change to the source leaves alone. PyPI's build carries CUDA.
COPY constraints.txt .
RUN python -m venv /opt/qscope \
 && case "$COMPUTE" in \
      cpu) pip install --no-cache-dir --constraint constraints.txt --no-deps --index-url "$CPU_TORCH_INDEX" torch ;; \
      cuda) pip install --no-cache-dir --constraint constraints.txt torch ;; \
      *) echo "COMPUTE should be cpu or cuda, not $COMPUTE" >&2; exit 1 ;; \
    esac
COPY . .
RUN pip install --no-cache-dir --constraint constraints.txt ".[$EXTRAS]"

FROM python:3.11-slim
RUN useradd --create-home --uid 1000 qscope && install --directory --owner qscope /data
COPY --from=build /opt/qscope /opt/qscope
ENV PATH=/opt/qscope/bin:$PATH \
    QSCOPE_DATA_DIR=/data \
    QSCOPE_HOST=0.0.0.0 \
    QSCOPE_NO_BROWSER=1
USER 1000
WORKDIR /home/qscope
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
  CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/api/health')"]
CMD ["qscope", "serve", "--demo"]
