FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[models,s3]" \
    && useradd --system --uid 10001 --no-create-home goldsmith \
    && install --directory --owner goldsmith --mode 700 /data

USER 10001
ENV GOLDSMITH_HOME=/data PYTHONUNBUFFERED=1
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["goldsmith", "serve", "--host", "0.0.0.0"]
