# docker build -t qscope .
# docker run --rm -p 127.0.0.1:8000:8000 -v qscope-data:/data qscope

FROM python:3.12-slim AS build
# PyPI's torch carries CUDA. For a small CPU image, pass PyTorch's CPU index as PIP_EXTRA_INDEX_URL.
ARG PIP_EXTRA_INDEX_URL
WORKDIR /source
COPY . .
RUN python -m venv /opt/qscope \
 && /opt/qscope/bin/pip install --no-cache-dir --constraint constraints.txt '.[postgres]'

FROM python:3.12-slim
RUN useradd --create-home --uid 1000 qscope && install --directory --owner qscope /data
COPY --from=build /opt/qscope /opt/qscope
ENV PATH=/opt/qscope/bin:$PATH \
    QSCOPE_DATA_DIR=/data \
    QSCOPE_HOST=0.0.0.0 \
    QSCOPE_NO_BROWSER=1
USER qscope
VOLUME /data
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/api/health')"]
CMD ["qscope", "serve", "--demo"]
