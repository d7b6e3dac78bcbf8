"""The steps of `blend`: lining two tunes up, and decoding the melodies between them."""
