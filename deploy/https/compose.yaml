# One instance that gets its own certificates from Let's Encrypt. Point the domain at this machine, then:
#   DOMAIN=go.example.com docker compose --file deploy/https/compose.yaml up
# The first start prints a link that creates the admin account.
name: yourl

services:
  yourl:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    ports:
      # The certificate authority checks the domain on port 80.
      - "80:8080"
      - "443:8443"
    environment:
      YOURL_BASE_URL: https://${DOMAIN:?set it to your domain}
      YOURL_LISTEN: 0.0.0.0:8080
      YOURL_HTTPS_LISTEN: 0.0.0.0:8443
      YOURL_BACKUP_DIR: /backups
    volumes:
      - data:/data
      - backups:/backups
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  data:
  backups:
