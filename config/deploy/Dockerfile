# From the checkout's root: docker build --file config/deploy/Dockerfile --tag counterhand .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/counterhand && /opt/counterhand/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 counterhand && install -d -o counterhand -m 700 /data
COPY --from=build /opt/counterhand /opt/counterhand
ENV PATH=/opt/counterhand/bin:$PATH COUNTERHAND_DATA_DIR=/data
USER 10001
WORKDIR /data
# This downloads the encoder into the image. The secrets that it generates must not stay there.
RUN COUNTERHAND_DATA_DIR=/tmp/scratch counterhand doctor && rm -r /tmp/scratch
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["counterhand"]
CMD ["serve", "--host", "0.0.0.0"]
