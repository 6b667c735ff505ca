#pragma once

#include "cluster/kube/client.h"
#include "controller/admission/certificate.h"
#include "controller/admission/options.h"

/// Where the webhook's certificate comes from. Both throw `std::runtime_error`, naming the cause.
namespace snug {

/// The authority is read only where snug publishes it. It is checked only if it differs from that of `known`.
KeyPair read_certificate_files(const AdmissionOptions& options, const KeyPair& known = {});

/// From snug's own Secret, which it fills or rotates first where that is due.
Task<KeyPair> read_certificate_secret(kube::Client client, const AdmissionOptions& options);

}  // namespace snug
