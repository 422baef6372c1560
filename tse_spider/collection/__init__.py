"""Operations on a whole data directory."""
