FROM python:3.14-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv --without-pip /opt/venv \
    && pip --python /opt/venv/bin/python install --no-cache-dir ".[serve]"

FROM python:3.14-slim
RUN useradd --uid 10001 --no-create-home chequefields \
    && install --directory --owner=10001 --mode=700 /data
COPY --from=build /opt/venv /opt/venv
# With this host, the service does not start without CHEQUEFIELDS_API_KEY.
ENV PATH=/opt/venv/bin:$PATH \
    CHEQUEFIELDS_HOST=0.0.0.0 \
    CHEQUEFIELDS_PORT=8000 \
    CHEQUEFIELDS_REGISTER=/data/register.sqlite
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['CHEQUEFIELDS_PORT'])); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["chequefields"]
CMD ["serve"]
