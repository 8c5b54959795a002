"""What the commands do: typed options in, progress and a result out."""
