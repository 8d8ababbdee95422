# docker build -f deploy/Dockerfile -t spatialspark:0.1.0 .
FROM apache/spark:4.3.0
USER root
RUN apt-get update && apt-get install -y --no-install-recommends g++ make python3-venv \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/spatialspark
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY spatialspark spatialspark
# uv fetches the Python that TensorFlow needs, whichever the image has.
ENV UV_PYTHON_INSTALL_DIR=/opt/python
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install -c constraints.txt uv \
 && /opt/uv/bin/uv venv --python 3.14 .venv \
 && /opt/uv/bin/uv pip install --no-cache -c constraints.txt '.[horovod,s3]'
COPY jobs jobs
COPY conf conf
ENV PYSPARK_PYTHON=/opt/spatialspark/.venv/bin/python NUMBA_CACHE_DIR=/tmp/numba MPLCONFIGDIR=/tmp/matplotlib
WORKDIR /opt/spark/work-dir
USER spark
