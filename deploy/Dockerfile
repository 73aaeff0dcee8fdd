# Build this from the repository's root: docker build -f deploy/Dockerfile -t compatgate:0.2.0 .
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY rules rules
COPY proxy proxy
RUN python -m venv --without-pip /opt/compatgate \
 && python -m pip --python /opt/compatgate/bin/python install --no-cache-dir --only-binary :all: \
      --constraint constraints.txt '.[postgres,kafka,records,notify,oidc]'

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data --shell /usr/sbin/nologin compatgate \
 && install -d -o 10001 -g 10001 -m 0700 /data
COPY --from=build /opt/compatgate /opt/compatgate
ENV PATH=/opt/compatgate/bin:$PATH \
    COMPATGATE_DATA_DIR=/data \
    COMPATGATE_LISTEN=0.0.0.0:8081 \
    COMPATGATE_ADMIN_LISTEN=0.0.0.0:9081
# The user is given by number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8081 9081
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1:9081'); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["compatgate"]
CMD ["serve"]
