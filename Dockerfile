FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 CSAGENT_DATA_DIR=/data
WORKDIR /src
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY . .
RUN pip install -c requirements-dev.txt ".[easypost,stripe]" && useradd --system csagent && install -d -o csagent /data

USER csagent
WORKDIR /data
EXPOSE 8000
CMD ["csagent", "serve", "--host", "0.0.0.0", "--port", "8000"]
