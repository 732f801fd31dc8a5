//! Would the API server take this CRD, and these resources?
