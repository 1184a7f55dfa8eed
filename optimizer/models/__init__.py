"""One text-model seam: the Anthropic SDK with a key, `claude -p` with a subscription."""
