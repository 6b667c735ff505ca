# The same files as `make image` packs, for whichever platform is being built. See docs/image.md.
FROM debian:12 AS build
WORKDIR /snug
COPY scripts/setup scripts/setup
RUN scripts/setup image
COPY . .
ARG SOURCE_DATE_EPOCH
RUN make build \
 && PYTHONPATH=scripts python3 -m image build/snug --layer build/layer.tar \
 && mkdir build/layer && tar --extract --file build/layer.tar --directory build/layer

FROM scratch
COPY --from=build /snug/build/layer /
USER 65534:65534
ENTRYPOINT ["/usr/bin/snug"]
CMD ["run"]
