"""Human preference studies."""
