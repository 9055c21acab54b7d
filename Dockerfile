FROM python:3.12-slim-bookworm

ENV PATH=/opt/rootwise/venv/bin:$PATH \
    HF_HOME=/opt/rootwise/models \
    ROOTWISE_DB=/data/memory.db \
    ROOTWISE_LOG_REQUESTS=1

WORKDIR /opt/rootwise/source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python3 -m venv /opt/rootwise/venv \
    && /opt/rootwise/venv/bin/pip install --no-cache-dir '.[llm,postgres,server,worker]' \
    && rootwise download \
    && chmod -R a+rX /opt/rootwise/models \
    && install -d -o 10001 -g 10001 /data

# The models are in the image, so it never needs the hub.
ENV HF_HUB_OFFLINE=1 \
    HOME=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8642
HEALTHCHECK --interval=15s --start-period=30s \
    CMD ["python3", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8642/health', timeout=5)"]
ENTRYPOINT ["rootwise"]
CMD ["serve", "--host", "0.0.0.0"]
