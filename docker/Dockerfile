FROM python:3.11-slim

# An index of PyTorch's CPU builds makes the image several GB smaller. Without one it gets the CUDA build.
ARG TORCH_INDEX=""
RUN if [ -n "$TORCH_INDEX" ]; then pip install --no-cache-dir --index-url "$TORCH_INDEX" torch torchvision; fi

COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source \
    && useradd --uid 1000 --create-home herdid \
    && install -d -o herdid -g herdid -m 700 /data /data/media /data/models /cache /backups

USER 1000
ENV HERDID_DATA_DIR=/data HERDID_CACHE_DIR=/cache
WORKDIR /data
EXPOSE 8000
ENTRYPOINT ["herdid"]
CMD ["serve", "--host", "0.0.0.0", "--no-worker"]
