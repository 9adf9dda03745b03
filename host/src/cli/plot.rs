//! Pictures, as SVG or PNG by the file's extension.

use std::io;
use std::path::{Path, PathBuf};

use gpoint::GPoint;
use millrace::data::output;
use millrace::{Error, Result};
use ndarray::Array2;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::format::readable;
use super::has_extension;

const SIZE: (u32, u32) = (960, 640);
const FONT: &str = "sans-serif";

/// The cells' area: left, top, right and bottom.
const CELLS: [i32; 4] = [100, 60, 830, 570];

/// Checks the value of a `--plot` option.
pub fn path(text: &str) -> Result<PathBuf, String> {
    let path = PathBuf::from(text);
    if has_extension(&path, "svg") || has_extension(&path, "png") {
        Ok(path)
    } else {
        Err("the name must end in .svg or .png".into())
    }
}

/// A coloured cell for each value, with the value in it where there is room.
pub struct HeatMap {
    pub title: String,
    /// The name of each axis, and of each place along it.
    pub columns: (String, Vec<String>),
    pub rows: (String, Vec<String>),
    pub values: Array2<Option<f64>>,
    pub low_is_bright: bool,
    /// The row and column of a cell to frame.
    pub marked: Option<(usize, usize)>,
}

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl HeatMap {
    pub fn save(&self, path: &Path) -> Result<()> {
        let failed = |cause: String| Error::io(path)(io::Error::other(cause));
        plotters::style::register_font(FONT, FontStyle::Normal, dejavu::sans::regular())
            .map_err(|_| failed("the font is unreadable".into()))?;
        if has_extension(path, "svg") {
            let mut text = String::new();
            self.draw(SVGBackend::with_string(&mut text, SIZE).into_drawing_area())
                .map_err(|error| failed(error.to_string()))?;
            return output::write(path, |out| out.write_all(text.as_bytes()));
        }
        let mut pixels = vec![0; 3 * (SIZE.0 * SIZE.1) as usize];
        self.draw(BitMapBackend::with_buffer(&mut pixels, SIZE).into_drawing_area())
            .map_err(|error| failed(error.to_string()))?;
        output::write(path, |out| {
            let mut encoder = png::Encoder::new(out, SIZE.0, SIZE.1);
            encoder.set_color(png::ColorType::Rgb);
            let mut writer = encoder.write_header()?;
            writer.write_image_data(&pixels)?;
            Ok(writer.finish()?)
        })
    }

    fn draw<B: DrawingBackend>(&self, area: DrawingArea<B, Shift>) -> Drawn<B> {
        let [left, top, right, bottom] = CELLS;
        let style = |size: i32, colour: &RGBColor, side| {
            (FONT, size).into_font().color(colour).pos(Pos::new(side, VPos::Center))
        };
        let text = |text: &str, size, side, at| area.draw_text(&readable(text), &style(size, &BLACK, side), at);
        area.fill(&WHITE)?;
        text(&self.title, 22, HPos::Center, ((left + right) / 2, top / 2))?;
        text(&self.columns.0, 17, HPos::Center, ((left + right) / 2, bottom + 45))?;
        text(&self.rows.0, 17, HPos::Right, (left - 4, top - 12))?;

        let (rows, columns) = self.values.dim();
        let x = |column: usize| left + (right - left) * column as i32 / columns as i32;
        let y = |row: usize| top + (bottom - top) * row as i32 / rows as i32;
        let corners = |(row, column): (usize, usize)| [(x(column), y(row)), (x(column + 1), y(row + 1))];
        let middle =
            |cell| (corners(cell)[0].0.midpoint(corners(cell)[1].0), corners(cell)[0].1.midpoint(corners(cell)[1].1));
        for (column, name) in self.columns.1.iter().enumerate().step_by(columns.div_ceil(16)) {
            text(name, 15, HPos::Center, (middle((0, column)).0, bottom + 15))?;
        }
        for (row, name) in self.rows.1.iter().enumerate().step_by(rows.div_ceil(28)) {
            text(name, 15, HPos::Right, (left - 8, middle((row, 0)).1))?;
        }

        // Colours follow the rank of a value, so that a few poor cells do not wash out the rest.
        let mut levels: Vec<f64> = self.values.iter().flatten().copied().collect();
        levels.sort_by(|a, b| if self.low_is_bright { b.total_cmp(a) } else { a.total_cmp(b) });
        levels.dedup();
        let brightness = |level: usize| (level as f32 + 0.5) / levels.len() as f32;
        let short = |value: f64| format!("{:.4}", GPoint(value));
        for (cell, value) in self.values.indexed_iter().filter_map(|(cell, value)| Some((cell, (*value)?))) {
            let bright = brightness(
                levels.partition_point(|&level| if self.low_is_bright { level > value } else { level < value }),
            );
            area.draw(&Rectangle::new(corners(cell), ViridisRGB::get_color(bright).filled()))?;
            if columns <= 14 && rows <= 28 {
                area.draw_text(
                    &short(value),
                    &style(14, if bright > 0.6 { &BLACK } else { &WHITE }, HPos::Center),
                    middle(cell),
                )?;
            }
        }
        if let Some(cell) = self.marked {
            area.draw(&Rectangle::new(corners(cell), RED.stroke_width(3)))?;
        }
        let swatches = levels.len().min(10);
        for swatch in 0..swatches {
            let level = swatch * (levels.len() - 1) / (swatches - 1).max(1);
            let height = top + 30 * (swatches - 1 - swatch) as i32;
            area.draw(&Rectangle::new(
                [(right + 20, height), (right + 44, height + 30)],
                ViridisRGB::get_color(brightness(level)).filled(),
            ))?;
            text(&short(levels[level]), 14, HPos::Left, (right + 50, height + 15))?;
        }
        area.present()
    }
}
