# docker compose -f docker-compose.yml -f docker-compose.production.yml up -d
# Under a name of its own, so that it shares no volume with the demo.
name: csagent-production

x-production: &production
  environment:
    CSAGENT_DEMO: "0"
    CSAGENT_PUBLIC_URL: ${CSAGENT_PUBLIC_URL:?set it in .env, such as https://support.example.com}
    # The proxy on this machine arrives from Docker's own network.
    FORWARDED_ALLOW_IPS: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16

services:
  setup:
    <<: *production
    command: ["sh", "-c", "csagent migrate && csagent check --deploy"]
  web: *production
  worker: *production
  beat: *production
  postgres:
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
