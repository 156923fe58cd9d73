"""One module per batch; its `describe` lists the batch's launches."""
