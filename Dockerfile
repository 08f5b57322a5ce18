# One image holds all five binaries; a container's command picks one.
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION="$VERSION"
WORKDIR /empty

# Alpine rather than scratch, for the CA certificates and for wget, which health checks use.
FROM alpine:3.22
COPY --from=build /src/bin/ /usr/local/bin/
COPY LICENSE /usr/share/licenses/termflow/
# A new volume at /data takes this owner.
COPY --from=build --chown=65532:65532 /empty /data
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV HOME=/data
WORKDIR /data
CMD ["termflow", "--help"]
