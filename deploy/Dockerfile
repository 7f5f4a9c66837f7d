# From the repository's root: docker build -f deploy/Dockerfile -t throng .
# For your own game, pass its main package: --build-arg GAME=./cmd/mygame
FROM golang:1.26 AS build
ARG GAME=./cmd/throng
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /game "$GAME"

# Only compose.yaml uses this stage.
FROM debian:trixie-slim AS etcd
RUN apt-get update && apt-get install -y --no-install-recommends etcd-server && rm -rf /var/lib/apt/lists/*
ENTRYPOINT ["etcd"]

FROM scratch AS game
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /game /game
USER 65534:65534
ENTRYPOINT ["/game"]
