ARG BUILDER_IMAGE=docker.io/library/golang:1.26

# Go cross-compiles, so the builder runs natively for every target.
FROM --platform=$BUILDPLATFORM $BUILDER_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -o /out/wfmend \
    -ldflags "-s -w -X github.com/wfmend/wfmend/internal/version.stamped=$VERSION" ./cmd/wfmend
# For TLS to a database.
RUN certs=/etc/ssl/certs; \
    if [ -f $certs/ca-certificates.crt ]; then mkdir -p /out$certs && cp $certs/ca-certificates.crt /out$certs/; fi

FROM scratch
ARG VERSION
LABEL org.opencontainers.image.title=wfmend \
      org.opencontainers.image.description="Corrects wrong node statuses in Argo Workflows" \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /out/ /
USER 65532:65532
ENTRYPOINT ["/wfmend"]
CMD ["run"]
