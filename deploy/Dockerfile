# From the repository's root: docker build --file deploy/Dockerfile --tag yourl .

# It has what the Kafka client needs: OpenSSL's headers, pkg-config, g++ and make.
FROM rust:1.96-trixie AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --locked --release --package yourl --features large-fleet && cp target/release/yourl /yourl
RUN mkdir /data /backups

# The C library, OpenSSL and root certificates, with no shell. Its Debian release must match the builder's.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY --from=build /yourl /usr/local/bin/yourl
# Cloud Run writes to this very folder, and a new Docker volume takes its owner from it.
COPY --from=build --chown=65532:65532 /data /data
COPY --from=build --chown=65532:65532 /backups /backups
USER 65532:65532
ENV PORT=8080 YOURL_DATA_DIR=/data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/yourl"]
CMD ["serve"]
