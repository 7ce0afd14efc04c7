services:
  web:
    ports: !reset []
    environment:
      HERDID_HTTPS: "1"
      HERDID_ALLOWED_HOSTS: ${DOMAIN:?Set it in docker/.env},127.0.0.1

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN}", --to, "web:8000"]
    ports:
      - 80:80
      - 443:443
    volumes:
      - certificates:/data

volumes:
  certificates:
