//! From a text's tokens to windows, and from a window's states to one vector.

/// With `[CLS]` and `[SEP]`, the 128 tokens that the model was trained on.
const WINDOW: usize = 126;
const OVERLAP: usize = 30;

/// Overlapping windows of about equal length, so that the last is not a scrap.
pub fn windows<T>(tokens: &[T]) -> impl Iterator<Item = &[T]> {
    let fresh = tokens.len().saturating_sub(OVERLAP);
    let count = fresh.div_ceil(WINDOW - OVERLAP).max(1);
    let step = fresh.div_ceil(count);
    (0..count).map(move |n| &tokens[n * step..tokens.len().min((n + 1) * step + OVERLAP)])
}

/// The mean of the states of the tokens that are `pooled`, at unit length.
pub fn unit_mean(states: &[f32], pooled: &[bool]) -> Vec<f32> {
    let mut sum = vec![0.0; states.len() / pooled.len()];
    for (state, _) in states.chunks_exact(sum.len()).zip(pooled).filter(|(_, pooled)| **pooled) {
        sum.iter_mut().zip(state).for_each(|(sum, x)| *sum += x);
    }
    let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt();
    sum.iter().map(|x| x / length).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_cover_every_token_and_fit_the_model() {
        for length in (0..600).chain([16_000, 65_536]) {
            let tokens: Vec<i64> = (0..length).collect();
            let mut covered = 0;
            for window in windows(&tokens) {
                assert!(window.len() <= WINDOW);
                assert!(window.first().is_none_or(|&first| first <= covered));
                covered = window.last().map_or(covered, |last| last + 1);
            }
            assert_eq!(covered, length);
            assert_eq!(windows(&tokens).count() == 1, tokens.len() <= WINDOW);
        }
    }
}
