//! The codes for the API server's verdicts on CRDs and resources.

codes! {}
