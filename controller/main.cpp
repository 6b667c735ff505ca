#include <CLI/CLI.hpp>

int main(int argc, char** argv) {
  CLI::App app("A vertical pod autoscaler for Kubernetes", "snug");
  app.set_version_flag("--version", "snug " SNUG_VERSION);
  CLI11_PARSE(app, argc, argv);
}
