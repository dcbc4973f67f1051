FROM python:3.13-slim AS build
RUN python -m venv /opt/memoryhub
COPY . /source
RUN /opt/memoryhub/bin/pip install --no-cache-dir "/source[s3]"

FROM python:3.13-slim
RUN useradd --uid 10001 --create-home memoryhub \
    && install -d -o memoryhub -g memoryhub -m 0700 /data /cache
COPY --from=build /opt/memoryhub /opt/memoryhub
ENV PATH=/opt/memoryhub/bin:$PATH \
    MEMORYHUB_HOME=/data \
    MEMORYHUB_CACHE=/cache \
    MEMORYHUB_LOG=stderr \
    PYTHONUNBUFFERED=1
USER memoryhub
WORKDIR /home/memoryhub
VOLUME ["/data", "/cache"]
EXPOSE 8000
ENTRYPOINT ["memoryhub"]
CMD ["serve", "--host", "0.0.0.0"]
