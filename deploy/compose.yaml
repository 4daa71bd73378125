# One instance on the embedded store: docker compose --file deploy/compose.yaml up
# The first start prints a link that creates the admin account.
name: yourl

services:
  yourl:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    ports:
      # To serve other machines, use https/compose.yaml, or add a proxy and set both variables below.
      - 127.0.0.1:3000:8080
    environment:
      YOURL_BASE_URL: ${YOURL_BASE_URL:-http://localhost:3000}
      YOURL_TRUSTED_PROXIES:
    volumes:
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
